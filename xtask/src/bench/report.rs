//! Figures by name, one value a round, printed with their spread.

#[derive(Clone, Copy)]
pub enum Reach {
    AtLeast(f64),
    AtMost(f64),
}

pub struct Report {
    title: String,
    lines: Vec<(String, Option<Reach>, Vec<f64>)>,
}

impl Report {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), lines: Vec::new() }
    }

    pub fn add(&mut self, name: &str, value: f64, reach: impl Into<Option<Reach>>) {
        match self.lines.iter_mut().find(|(known, ..)| known == name) {
            Some((.., values)) => values.push(value),
            None => self.lines.push((name.into(), reach.into(), vec![value])),
        }
    }

    pub fn print(self) {
        println!("\n{}", self.title);
        for (name, reach, mut values) in self.lines {
            let middle = median(&mut values);
            let digits = if middle < 100.0 { 2 } else { 0 };
            let spread =
                format!("({:.digits$} to {:.digits$})", values[0], values[values.len() - 1]);
            let verdict =
                |is_met, bound| format!("{}: {bound}", if is_met { "met" } else { "SHORT" });
            let verdict = match reach {
                Some(Reach::AtLeast(least)) => verdict(middle >= least, format!("{least} or more")),
                Some(Reach::AtMost(most)) => verdict(middle <= most, format!("{most} or less")),
                None => String::new(),
            };
            println!(
                "{}",
                format!("  {name:44} {middle:9.digits$}  {spread:22} {verdict}").trim_end()
            );
        }
    }
}

/// Sorts the values too.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
