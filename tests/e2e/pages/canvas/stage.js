// Draws buttons on the page's first canvas. Nothing about them is in the document.
const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
let title = "", buttons = [];

export const did = (what) => fetch(`/did/${what}`, { method: "POST" });

/** `entries` maps each label to what a click on it does. */
export function show(newTitle, entries) {
  title = newTitle;
  buttons = Object.entries(entries).map(([label, act], index) => ({ label, act, top: 70 + 60 * index }));
  draw();
}

export function draw(ballAt) {
  pen.fillStyle = "#1d2b3a";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { font: "20px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#fff" });
  pen.fillText(title, 130, 35);
  for (const { label, top } of buttons) {
    pen.fillStyle = "#2f7d5b";
    pen.beginPath();
    pen.roundRect(40, top, 180, 44, 8);
    pen.fill();
    pen.fillStyle = "#fff";
    pen.fillText(label, 130, top + 22);
  }
  if (ballAt === undefined) return;
  pen.beginPath();
  pen.arc(300 + 40 * Math.sin(ballAt / 310), 150 + 110 * Math.cos(ballAt / 470), 14, 0, 7);
  pen.fill();
}

canvas.addEventListener("click", ({ offsetX, offsetY }) => {
  if (offsetX >= 40 && offsetX < 220) buttons.find(({ top }) => offsetY >= top && offsetY < top + 44)?.act();
});
