import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // The editing model knows no browser.
  { ignores: ["page/model/**", "unit/**"], languageOptions: { globals: globals.browser } },
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      // Transcripts and file names must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
  { files: ["browser/**"], languageOptions: { globals: globals.node } },
];
