function t(e){return e.price.toFixed(2)}document.querySelector("button").onclick=()=>t({});
//# sourceMappingURL=index-B7x_k2Qa.js.map
