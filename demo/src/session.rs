//! What belongs to one visitor: cart, checkout, orders and account.

use std::collections::HashMap;

use serde::Serialize;

use crate::visitor::Visitor;

/// A session beyond this pushes out the one that has been idle longest.
const MAX_SESSIONS: usize = 4096;

#[derive(Default)]
pub struct Sessions {
    open: HashMap<Visitor, (u64, Session)>,
    clock: u64,
}

impl Sessions {
    /// The visitor's session. A new visitor is signed in as the demo customer.
    pub fn open(&mut self, visitor: Visitor) -> &mut Session {
        if self.open.len() >= MAX_SESSIONS
            && !self.open.contains_key(&visitor)
            && let Some(idlest) = self.open.iter().min_by_key(|(_, (used, _))| *used).map(|(visitor, _)| *visitor)
        {
            self.open.remove(&idlest);
        }
        self.clock += 1;
        let (used, session) = self.open.entry(visitor).or_insert_with(|| (0, Session::demo_customer()));
        *used = self.clock;
        session
    }
}

pub struct Session {
    pub signed_in: bool,
    pub account: Account,
    pub cart: Cart,
    pub checkout: Checkout,
    /// Newest first.
    pub orders: Vec<Order>,
}

#[derive(Serialize)]
pub struct Account {
    pub name: String,
    pub phone: String,
    pub notifications: Vec<&'static str>,
    /// Names of wish lists, newest first.
    pub lists: Vec<String>,
}

#[derive(Default)]
pub struct Cart {
    /// Product ids and quantities, in the order they were added.
    pub items: Vec<(u32, u32)>,
    pub coupon: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Checkout {
    pub address: Option<Address>,
    pub delivery: Option<Delivery>,
    pub card: Option<Card>,
}

#[derive(Clone, Serialize)]
pub struct Address {
    pub name: String,
    pub email: String,
    pub street: String,
    pub city: String,
    pub postcode: String,
}

#[derive(Serialize)]
pub struct Delivery {
    pub method: String,
    pub date: String,
}

#[derive(Serialize)]
pub struct Card {
    pub last4: String,
}

#[derive(Serialize)]
pub struct Line {
    pub id: u32,
    pub name: String,
    pub shape: String,
    pub cents: u32,
    pub quantity: u32,
}

#[derive(Serialize)]
pub struct Order {
    pub id: u32,
    pub delivered: bool,
    pub lines: Vec<Line>,
    pub total: u64,
    pub destination: String,
}

impl Session {
    pub fn demo_customer() -> Self {
        let line = Line { id: 5, name: "Sunday Teapot".into(), shape: "teapot".into(), cents: 4600, quantity: 1 };
        Self {
            signed_in: true,
            account: Account {
                name: "Alex Morgan".into(),
                phone: String::new(),
                notifications: vec!["order_updates"],
                lists: vec!["Housewarming".into()],
            },
            cart: Cart::default(),
            checkout: Checkout::default(),
            orders: vec![Order {
                id: 1001,
                delivered: true,
                lines: vec![line],
                total: 4600,
                destination: "12 Orchard Lane, Springfield".into(),
            }],
        }
    }
}
