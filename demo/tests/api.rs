//! The API, over real connections to a shop on loopback.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::{Value, json};
use throng_demo::{Variant, serve};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone, Copy)]
struct Client {
    address: SocketAddr,
    session: u64,
}

impl Client {
    async fn start(variant: Variant) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, variant));
        Self { address, session: 1 }
    }

    /// Sends a request such as `GET /cart`. A body that is not JSON comes back as null.
    async fn send(self, request: &str, body: Value) -> (u16, Value) {
        let body = body.to_string();
        let message = format!(
            "{request} HTTP/1.1\r\nhost: shop\r\nconnection: close\r\ncookie: fernhill_session={:x}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            self.session,
            body.len()
        );
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        stream.write_all(message.as_bytes()).await.unwrap();
        let mut reply = String::new();
        tokio::time::timeout(Duration::from_secs(10), stream.read_to_string(&mut reply)).await.unwrap().unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    async fn status(self, request: &str) -> u16 {
        self.send(request, json!({})).await.0
    }

    async fn get(self, path: &str) -> Value {
        self.send(&format!("GET {path}"), json!({})).await.1
    }
}

fn product(name: &str) -> Value {
    json!({ "name": name, "category": "Kitchen", "price": "5", "stock": "1" })
}

#[tokio::test]
async fn awkward_input_fails_only_the_buggy_shop() {
    let cases = [
        ("POST /api/cart", json!({ "product": "1", "quantity": "999999" }), 422),
        ("PUT /api/cart/1", json!({ "quantity": "-1" }), 422),
        ("POST /api/products/1/reviews", json!({ "rating": "5", "text": "a".repeat(201) }), 200),
        ("POST /api/messages", json!({ "subject": "Hello", "message": "It's chipped" }), 200),
        ("POST /api/admin/products", product("harbour mug"), 422),
        ("GET /api/orders/1001/tracking", json!({}), 200),
    ];
    let (buggy, fixed) = (Client::start(Variant::Buggy).await, Client::start(Variant::Fixed).await);
    for (request, body, status) in cases {
        assert_eq!(buggy.send(request, body.clone()).await.0, 500, "{request}");
        assert_eq!(fixed.send(request, body).await.0, status, "{request}");
    }
}

#[tokio::test]
async fn carts_are_private_and_lose_products_that_someone_deletes() {
    let shopper = Client::start(Variant::Fixed).await;
    let admin = Client { session: 2, ..shopper };
    let id = admin.send("POST /api/admin/products", product("Jug")).await.1["id"].to_string();
    assert_eq!(shopper.send("POST /api/cart", json!({ "product": id, "quantity": "2" })).await.1["total"], 1000);
    assert_eq!(admin.get("/api/cart").await["total"], 0);

    assert_eq!(admin.status(&format!("DELETE /api/admin/products/{id}")).await, 200);
    assert_eq!(shopper.get("/api/cart").await["lines"], json!([]));
}

#[tokio::test]
async fn the_catalogue_is_bounded_and_keeps_its_seeded_products() {
    let client = Client::start(Variant::Buggy).await;
    let seeded = client.get("/api/products").await;
    assert_eq!(client.status("DELETE /api/admin/products/1").await, 409);
    for number in 0..70 {
        client.send("POST /api/admin/products", product(&format!("Jug {number}"))).await;
    }
    let grown = client.get("/api/products").await;
    assert_eq!(grown.as_array().unwrap().len(), 84);
    assert!(grown.as_array().unwrap().starts_with(seeded.as_array().unwrap()));

    client.status("POST /api/reset").await;
    assert_eq!(client.get("/api/products").await, seeded);
}

#[tokio::test]
async fn signing_out_locks_the_account_until_signing_in() {
    let client = Client::start(Variant::Fixed).await;
    client.status("DELETE /api/session").await;
    assert_eq!(client.status("GET /api/account").await, 401);
    client.status("POST /api/session").await;
    assert_eq!(client.get("/api/account").await["name"], "Alex Morgan");
}

#[tokio::test]
async fn every_route_of_the_app_loads_directly() {
    let client = Client::start(Variant::Fixed).await;
    let routes = include_str!("../web/js/routes.js").split('"').skip(1).filter(|text| text.starts_with('/'));
    for route in routes {
        assert_eq!(client.status(&format!("GET {}", route.replace("{id}", "7"))).await, 200, "{route}");
    }
    assert_eq!(client.status("GET /products/seven").await, 404);
}

#[tokio::test]
async fn search_matches_names_and_echoes_the_query() {
    let client = Client::start(Variant::Fixed).await;
    assert_eq!(client.get("/api/search?q=HARBOUR").await["products"][0]["name"], "Harbour Mug");
    assert_eq!(client.get("/api/search?q=caf%C3%A9").await, json!({ "query": "café", "products": [] }));
}
