// The accessibility audit. The driver loads axe-core just before.

/** @typedef {{ id: string, impact?: string, help: string, helpUrl: string, nodes: { target: unknown[] }[] }} Violation */

/** @param {{ run: (options: object) => Promise<{ violations: Violation[] }> }} axe */
export async function audit(axe) {
  // On a large page, contrast takes longer than all the other rules together.
  const rules = { "color-contrast": { enabled: document.querySelectorAll("*").length < 400 } };
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
  const { violations } = await axe.run({ runOnly, rules, resultTypes: ["violations"], iframes: false, preload: false });
  return violations.map(({ id, impact, help, helpUrl, nodes }) => ({
    rule: id, impact: impact ?? "minor", help, help_url: helpUrl, screen: 0,
    elements: nodes.slice(0, 3).map((node) => node.target.flat().join(" ").slice(0, 200)),
  }));
}

/** How many texts have enough contrast, and how many have too little. @param {{ run: (options: object) => Promise<Record<string, Violation[]>> }} axe */
export async function contrast(axe) {
  const { passes, violations } = await axe.run({ runOnly: ["color-contrast"], selectors: false, iframes: false, preload: false });
  return [passes, violations].map((results) => results[0]?.nodes.length ?? 0);
}
