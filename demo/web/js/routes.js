// Every page of the single-page app. `src/pages.rs` serves the shell at the same paths.

import { aboutPage } from "./views/about.js";
import { listsPage, notificationsPage, profilePage, rewardsPage, securityPage } from "./views/account.js";
import { adminPage } from "./views/admin.js";
import { cartPage } from "./views/cart.js";
import { cataloguePage } from "./views/catalogue.js";
import { checkoutPage } from "./views/checkout.js";
import { contactPage } from "./views/contact.js";
import { giftNotePage } from "./views/gift-note.js";
import { homePage } from "./views/home.js";
import { orderPage, ordersPage, receiptPage } from "./views/orders.js";
import { productPage } from "./views/product.js";
import { searchPage } from "./views/search.js";

/** @type {Record<string, View>} */
export const routes = {
  "/": homePage,
  "/about": aboutPage,
  "/account": profilePage,
  "/account/lists": listsPage,
  "/account/notifications": notificationsPage,
  "/account/rewards": rewardsPage,
  "/account/security": securityPage,
  "/admin": adminPage,
  "/cart": cartPage,
  "/catalogue": cataloguePage,
  "/checkout": () => "/checkout/address",
  "/checkout/address": () => checkoutPage("address"),
  "/checkout/delivery": () => checkoutPage("delivery"),
  "/checkout/payment": () => checkoutPage("payment"),
  "/checkout/review": () => checkoutPage("review"),
  "/contact": contactPage,
  "/gift-note": giftNotePage,
  "/orders": ordersPage,
  "/orders/{id}": orderPage,
  "/orders/{id}/receipt": receiptPage,
  "/products/{id}": productPage,
  "/search": searchPage,
};
