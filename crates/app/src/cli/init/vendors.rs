//! What a new shop must know and say for each bundled carrier.

pub(super) struct Vendor {
    /// Its profile's name, which the account gets too.
    pub(super) name: &'static str,
    /// The `values` that the shop must fill in, each with its question.
    pub(super) values: &'static [(&'static str, &'static str)],
    /// The key of the value that holds the usual service, and the code that is proposed for it.
    pub(super) service: Option<(&'static str, &'static str)>,
    pub(super) needs: &'static [Need],
    /// What the token is made of.
    pub(super) token: &'static str,
    /// Where the vendor hands it out.
    pub(super) credentials: &'static str,
    /// What must happen before it sells real labels.
    pub(super) going_live: &'static str,
}

/// What some carriers cannot do without, and others can.
#[derive(PartialEq)]
pub(super) enum Need {
    Phone,
    Email,
    Size,
    Description,
    /// It has no test mode.
    LiveMode,
}

const USPS: Vendor = Vendor {
    name: "usps",
    values: &[
        ("crid", "Your Customer Registration ID (CRID)"),
        ("mid", "Your Mailer ID (MID)"),
        ("account", "Your Enterprise Payment account's number"),
    ],
    service: Some(("service", "USPS_GROUND_ADVANTAGE")),
    needs: &[Need::Size],
    token: "CONSUMER_KEY:CONSUMER_SECRET",
    credentials: "Add an app at https://developers.usps.com. Your CRID and MID are in the Business Customer Gateway.",
    going_live: "A new app may only ask for prices. USPS must approve it for labels, which needs enrolment in USPS Ship and an Enterprise Payment account.",
};

pub(super) const VENDORS: [Vendor; 11] = [
    Vendor {
        name: "ups",
        values: &[("account", "Your shipper number, of six letters and digits")],
        service: Some(("service", "03")),
        needs: &[Need::Phone],
        token: "CLIENT_ID:CLIENT_SECRET",
        credentials: "Add an app at https://developer.ups.com, with the products Authorization, Rating and Shipping.",
        going_live: "UPS must have approved those products for production, and the app must be linked to the shipper number that pays.",
    },
    Vendor {
        name: "fedex",
        values: &[("account", "Your account number, of nine digits (the test host has its own)")],
        service: Some(("service", "FEDEX_GROUND")),
        needs: &[Need::Phone],
        token: "API_KEY:SECRET_KEY",
        credentials: "Create a project at https://developer.fedex.com, with the Rates and Ship APIs. It has a test key and a test account number.",
        going_live: "FedEx must certify your test labels before the production key may ship. Then use that key, and your own account number.",
    },
    USPS,
    Vendor {
        name: "usps_international",
        service: Some(("service", "PRIORITY_MAIL_INTERNATIONAL")),
        ..USPS
    },
    Vendor {
        name: "dhl_express",
        values: &[("account", "Your account number for exports, usually of nine digits")],
        service: Some(("service", "express")),
        needs: &[Need::Phone],
        token: "API_KEY:API_SECRET",
        credentials: "Ask for access to the DHL Express MyDHL API at https://developer.dhl.com, with your account number.",
        going_live: "DHL must have enabled your app for production. It refuses a day without pickups, so give your origin a cutoff. It has no void: destroy a label that you do not want.",
    },
    Vendor {
        name: "easypost",
        values: &[],
        service: Some(("service", "USPS/GroundAdvantage")),
        needs: &[],
        token: "EZTK…",
        credentials: "Copy the test key from the API keys in your account at https://www.easypost.com.",
        going_live: "Add a way to pay at EasyPost, and use the production key, which starts with EZAK.",
    },
    Vendor {
        name: "shippo",
        values: &[],
        service: Some(("service", "usps_ground_advantage")),
        needs: &[Need::Phone, Need::Email, Need::Size],
        token: "shippo_test_…",
        credentials: "Make a test token in the API settings of your account at https://goshippo.com.",
        going_live: "Add a way to pay at Shippo, and use a live token, which starts with shippo_live_.",
    },
    Vendor {
        name: "shipengine",
        values: &[(
            "carrier_id",
            "The id of the carrier's account in ShipEngine, such as se-123456",
        )],
        service: Some(("service_code", "usps_ground_advantage")),
        needs: &[Need::Phone],
        token: "TEST_…",
        credentials: "Copy a sandbox key from your dashboard at https://www.shipengine.com. The carriers' ids are there too.",
        going_live: "Connect your carriers at ShipEngine, and use a production key. Its carriers have other ids than the sandbox's.",
    },
    Vendor {
        name: "sendcloud",
        values: &[],
        service: Some(("service", "sendcloud:letter")),
        needs: &[Need::LiveMode],
        token: "PUBLIC_KEY:SECRET_KEY",
        credentials: "Add an API integration in your settings at https://www.sendcloud.com. It has NO TEST MODE: only the service sendcloud:letter is free.",
        going_live: "Add a way to pay at Sendcloud, and name a real service, such as postnl:standard.",
    },
    Vendor {
        name: "shipandco",
        values: &[("carrier", "The carrier, such as sagawa, yamato or yuupack")],
        service: Some(("service", "sagawa_regular")),
        needs: &[Need::Phone, Need::Size, Need::Description],
        token: "…",
        credentials: "Make an API token in your settings at https://www.shipandco.com.",
        going_live: "Register your own contract with the carrier at Ship&co, and add test = false to the account's values.",
    },
    Vendor {
        name: "sandbox",
        values: &[],
        service: None,
        needs: &[],
        token: "anything",
        credentials: "Run `shiponce sandbox` in another terminal. It takes any token.",
        going_live: "It is a pretend carrier, so replace it with a real one.",
    },
];

impl Vendor {
    /// The environment variable that holds its token.
    pub(super) fn variable(&self) -> String {
        format!("{}_TOKEN", self.name.to_uppercase())
    }
}
