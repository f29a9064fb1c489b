import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "build-*/", "perfflame-*/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 100 }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["share/**/*.js"], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to the browser.
  { ignores: ["share/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
