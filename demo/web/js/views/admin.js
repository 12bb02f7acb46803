// The product list that staff edit. Every visitor shares it.

import { api } from "../api.js";
import { openDialog } from "../dialog.js";
import { h } from "../dom.js";
import { field, labelled, select } from "../forms.js";
import { notify } from "../notice.js";
import { CATEGORIES, money } from "../parts.js";
import { planted } from "../planted.js";

export async function adminPage() {
  /** @type {Product[]} */
  let products = await api("GET", "/products");
  products.sort((a, b) => Number(a.core) - Number(b.core) || (a.core ? a.id - b.id : b.id - a.id));
  const filter = h("input", { name: "filter", type: "search", maxlength: 80, oninput: showRows });
  const rows = h("tbody");

  function showRows() {
    const wanted = filter.value.trim().toLowerCase();
    const shown = products.filter(({ name }) => name.toLowerCase().includes(wanted));
    rows.replaceChildren(...shown.map(productRow));
    if (shown.length === 0)
      rows.append(h("tr", {}, h("td", { colspan: 5, class: "muted" }, "No products match this filter.")));
  }

  /** @param {Product} product */
  function productRow(product) {
    const edit = h("button", { class: "quiet", onclick: () => openEditor(product) }, "Edit");
    const remove = h(
      "button",
      {
        class: "danger",
        disabled: product.core,
        title: product.core && "The core range cannot be deleted",
        onclick: () => confirmDeletion(product),
      },
      "Delete",
    );
    const cells = [
      product.name,
      product.category,
      money(product.cents),
      String(product.stock),
      h("div", { class: "row" }, edit, remove),
    ];
    return h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    );
  }

  function openCreator() {
    /** @param {Values} values */
    async function addProduct(values) {
      const added = await api("POST", "/admin/products", values);
      products.unshift(added);
      filter.value = "";
      showRows();
      notify("Product added.");
    }
    openDialog({ title: "Add product", submit: "Save product", onSubmit: addProduct }, ...productFields());
  }

  /** @param {Product} product */
  function openEditor(product) {
    /** @param {Values} values */
    async function saveProduct(values) {
      const saved = await api("PUT", `/admin/products/${product.id}`, values);
      Object.assign(product, saved, planted("reopen-edited") && { tags: values.tags });
      showRows();
      notify("Product saved.");
    }
    openDialog({ title: "Edit product", submit: "Save product", onSubmit: saveProduct }, ...productFields(product));
  }

  /** @param {Product} product */
  function confirmDeletion(product) {
    async function deleteProduct() {
      await api("DELETE", `/admin/products/${product.id}`);
      products = products.filter((other) => other !== product);
      showRows();
      notify("Product deleted.");
    }
    openDialog(
      { title: "Delete product?", submit: "Delete product", onSubmit: deleteProduct },
      h("p", {}, `${product.name} will leave the catalogue.`),
    );
  }

  showRows();
  const headings = ["Name", "Category", "Price", "Stock", "Actions"].map((text) => h("th", { scope: "col" }, text));
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, "Manage products"),
    h(
      "div",
      { class: "row spread filters" },
      labelled("Filter by name", filter),
      h("button", { onclick: openCreator }, "Add product"),
    ),
    h("div", { class: "panel scroller" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), rows)),
  );
}

/** @param {Product} [product] */
function productFields(product) {
  const locked = product?.core;
  const categories = CATEGORIES.map((name) => [name, name]);
  return [
    field(
      "Name",
      { name: "name", required: true, maxlength: 80, readonly: locked, value: product?.name },
      locked ? "The name, category and price of a core product are set." : "Must be unique.",
    ),
    labelled("Category", select({ name: "category", disabled: locked }, categories, product?.category)),
    field("Price", {
      name: "price",
      type: "number",
      min: 0.01,
      max: 9999,
      step: 0.01,
      required: true,
      readonly: locked,
      value: product ? product.cents / 100 : 20,
    }),
    field("Stock", { name: "stock", type: "number", min: 0, max: 9999, required: true, value: product?.stock ?? 10 }),
    field("Tags", { name: "tags", maxlength: 120, value: product?.tags.join(", ") }, "Separated by commas."),
  ];
}
