/**
 * xterm gives colours to its characters in style attributes, which the page's policy forbids. Given this in place of
 * the document, it sets them through the CSS object model, which the policy allows.
 */
export function stylingDocument(): Document {
  return new Proxy(document, {
    get(real, name): unknown {
      if (name === 'createElement') return createElement;
      const value = Reflect.get(real, name);
      return typeof value === 'function' ? value.bind(real) : value;
    },
  });
}

function createElement(tag: string): HTMLElement {
  const element = document.createElement(tag);
  element.setAttribute = (name, value): void => {
    if (name === 'style') element.style.cssText = value;
    else Element.prototype.setAttribute.call(element, name, value);
  };
  return element;
}
