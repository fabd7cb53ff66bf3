export const numberOf = (element) => Number(element.dataset.step ?? element.dataset.go);
export const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
