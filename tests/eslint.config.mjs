// Run from the repository's root with `--config tests/eslint.config.mjs`, so that the paths below start there.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/vendor/", "target/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["tests/**", "**/*.mjs"], languageOptions: { globals: globals.node } },
];
