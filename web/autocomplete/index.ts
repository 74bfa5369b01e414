export { Autocomplete, type AutocompleteOptions, type Caret, type Key } from "./controller.ts";
