// DOM helpers. Strings only ever become text nodes, so users' text cannot become markup.

const isPresent = (value) => value !== false && value !== null && value !== undefined;

/**
 * Create an element in hyperscript notation: `h("p.soft", {id: "a", onclick}, "text", child)`.
 * Attributes and children that are false, null or undefined are omitted.
 */
export function h(selector, ...children) {
  const [tag, ...classList] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classList.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(element, ...children);
}

export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

/** Create a form that passes its FormData to `submit`, one call at a time, and shows any error. */
export function createForm(selector, submit, ...children) {
  const errorMessage = h("p.error", { role: "alert" });
  const form = h(`form${selector}`, { onsubmit, autocomplete: "off" }, children, errorMessage);
  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    errorMessage.textContent = "";
    try {
      await submit(new FormData(form));
    } catch (error) {
      errorMessage.textContent = error.message;
    }
    form.ariaBusy = null;
  }
  return form;
}

export const createField = (title, control) => h("label.field", h("span", title), control);

/** Wrap a click handler to ignore a double click's second click, which would hit the next document. */
export const ignoreDoubleClick = (handler) => (event) => event.detail < 2 && handler();

export const formatNumber = (value) => value.toLocaleString("en");
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
