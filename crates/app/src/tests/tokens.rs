//! Named tokens and their roles.

use axum::{body::Body, http::Request};
use serde_json::Value;

use super::*;
use crate::http::digest;

const ROLES: [&str; 4] = ["quote", "read", "ship", "operate"];

/// It has a token for each role. The token's name and its text are the role's.
async fn shop_with_tokens(database: Database) -> Shop {
    let entry = |role| {
        format!("[tokens.{role}]\nrole = '{role}'\nsha256 = '{}'\n", hex::encode(digest(role)))
    };
    let flag = two_accounts(&database, "standard", &(ROLES.map(entry).concat() + EITHER));
    Shop::new(database, &flag).await
}

async fn call(shop: &Shop, token: &str, method: &str, path: &str) -> (u16, Value) {
    let request = Request::builder().method(method).uri(path);
    let request = request.header("authorization", format!("Bearer {token}"));
    shop.request(request.body(Body::from("{}")).unwrap()).await
}

#[tokio::test]
async fn each_route_takes_its_role_and_those_after_it() {
    let shop = shop_with_tokens(Database::sqlite()).await;
    let api = shop.get("/openapi.json").await.1;
    for (path, operations) in api["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            if operation["security"] == json!([{}]) {
                continue;
            }
            let least = match (&**method, path.rsplit('/').next().unwrap()) {
                ("get", _) | ("post", "labels" | "slips" | "pick-list") => "read",
                ("post", "shipping-rates") => "quote",
                ("post", "shipments" | "import-preview" | "cancel" | "void") => "ship",
                ("patch", _) | ("post", "buy" | "estimate" | "manifests") => "ship",
                ("post", "retry" | "resolve" | "replace" | "dismiss") => "operate",
                ("post", "resume" | "identify") => "operate",
                ("post", "prune") => "admin",
                _ => panic!("give {method} {path} a role here"),
            };
            assert_eq!(operation["security"], json!([{ "api_token": [least] }]), "{method} {path}");
            let mut is_enough = false;
            for role in ROLES {
                is_enough |= role == least;
                let path = path.replace(['{', '}'], "");
                if is_enough && least == "quote" {
                    shop.carrier.on(get("/fees")).reply(Reply::status(503));
                }
                let (status, body) = call(&shop, role, &method.to_uppercase(), &path).await;
                assert_eq!(status == 403, !is_enough, "{method} {path} as {role}: {body}");
                assert_ne!(status, 401, "{method} {path} as {role}");
            }
        }
    }
    assert_eq!(
        call(&shop, "read", "POST", "/api/shipments").await.1["detail"],
        "this needs the role ship, and the token read has the role read"
    );
}

#[tokio::test]
async fn the_status_says_which_token_asked() {
    let shop = shop_with_tokens(Database::sqlite()).await;
    for (token, name, role) in [("ship", "ship", "ship"), ("token", "SHIPONCE_API_TOKEN", "admin")]
    {
        let status = call(&shop, token, "GET", "/api/status").await.1;
        assert_eq!(status["token"], json!({ "name": name, "role": role }));
    }
}

on_both_databases!(an_action_keeps_the_name_of_its_token);
async fn an_action_keeps_the_name_of_its_token(database: Database) {
    let shop = shop_with_tokens(database).await;
    shop.submit("A-1").await;
    assert_eq!(call(&shop, "ship", "POST", "/api/shipments/A-1/cancel").await.0, 200);
    assert_eq!(call(&shop, "token", "POST", "/api/shipments/A-1/retry").await.0, 200);
    shop.carrier.on(send()).reply(Reply::status(422));
    shop.wake("A-1").await.unwrap();

    let shipment = shop.show("A-1").await;
    let actions = shipment["actions"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(actions.map(|action| json!([action["kind"], action["by"]]))),
        json!([["cancel", "ship"], ["retry", "SHIPONCE_API_TOKEN"], ["failover", null]])
    );
}
