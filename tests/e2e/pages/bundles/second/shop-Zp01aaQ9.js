document.title="Cart";function qr(n){return n.price.toFixed(2)}document.querySelector("button").onclick=()=>qr({});
//# sourceMappingURL=shop-Zp01aaQ9.js.map
