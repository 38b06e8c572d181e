//! Rows of text as CSV or as a workbook, in which no text can run as a formula.

use axum::{
    BoxError,
    body::Body,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::{heavy, spreadsheet::cell::defused};
use crate::problem::Problem;

/// A workbook is made in memory.
pub(super) const MOST_IN_A_WORKBOOK: usize = 20_000;
pub(super) const MOST_WORKBOOK_TEXT: usize = 16 << 20;

/// One kind of export.
#[derive(Clone, Copy)]
pub(super) struct Sheet {
    /// In lower case, it also names the file.
    pub(super) title: &'static str,
    pub(super) columns: &'static [&'static str],
    /// The columns that a workbook holds as numbers.
    pub(super) numbers: &'static [&'static str],
}

impl Sheet {
    pub(super) fn csv_header(self) -> Vec<u8> {
        (self.columns.join(",") + "\r\n").into_bytes()
    }

    pub(super) fn csv(self, body: Body) -> Response {
        self.download("text/csv; charset=utf-8", "csv", body)
    }

    pub(super) async fn workbook(self, rows: Vec<Vec<String>>) -> Result<Response, Problem> {
        const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
        let file = heavy::compute(move || self.write_workbook(rows)).await?.map_err(heavy::bug)?;
        Ok(self.download(XLSX, "xlsx", file.into()))
    }

    fn download(self, content_type: &str, extension: &str, body: Body) -> Response {
        let name = format!("attachment; filename=\"{}.{extension}\"", self.title.to_lowercase());
        ([(CONTENT_TYPE, content_type), (CONTENT_DISPOSITION, &name)], body).into_response()
    }

    /// Every other cell is text, so a spreadsheet neither rounds a tracking number, nor drops a leading
    /// zero, nor runs a formula.
    fn write_workbook(self, rows: Vec<Vec<String>>) -> Result<Vec<u8>, XlsxError> {
        const LONGEST_CELL: usize = 32_767;
        let (mut workbook, as_text) = (Workbook::new(), Format::new().set_num_format("@"));
        let sheet = workbook.add_worksheet().set_name(self.title)?.set_freeze_panes(1, 1)?;
        sheet.write_row_with_format(
            0,
            0,
            self.columns.iter().copied(),
            &Format::new().set_bold(),
        )?;
        for (row, cells) in (1..).zip(rows) {
            for ((column, name), text) in
                (0..).zip(self.columns).zip(cells).filter(|(_, text)| !text.is_empty())
            {
                match text.parse::<f64>().ok().filter(|_| self.numbers.contains(name)) {
                    Some(amount) => sheet.write_number(row, column, amount)?,
                    None => {
                        let text = &text[..text.floor_char_boundary(LONGEST_CELL)];
                        sheet.write_string_with_format(row, column, text, &as_text)?
                    }
                };
            }
        }
        sheet.autofit();
        workbook.save_to_buffer()
    }
}

/// Adds lines of CSV to `start`.
pub(super) fn with_rows(
    start: Vec<u8>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<Vec<u8>, BoxError> {
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(start);
    for row in rows {
        csv.write_record(row.iter().map(|text| defused(text)))?;
    }
    Ok(csv.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
