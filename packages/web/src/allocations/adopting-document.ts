/**
 * xterm writes <style> elements and style attributes, which the page's policy forbids. Given this in place of the
 * document, it makes the same changes through the CSS object model, which the policy allows.
 */
export function adoptingDocument(): { readonly document: Document; release(): void } {
  const sheets: CSSStyleSheet[] = [];
  const createElement = (tag: string): HTMLElement => {
    if (tag !== 'style') return withStyleProperty(document.createElement(tag));
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    const set = (rules: string): void => sheet.replaceSync(rules);
    return Object.defineProperty(document.createElement('template'), 'textContent', { set });
  };
  return {
    document: new Proxy(document, {
      get(real, name): unknown {
        if (name === 'createElement') return createElement;
        const value = Reflect.get(real, name);
        return typeof value === 'function' ? value.bind(real) : value;
      },
    }),
    release(): void {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
    },
  };
}

function withStyleProperty(element: HTMLElement): HTMLElement {
  element.setAttribute = (name, value): void => {
    if (name === 'style') element.style.cssText = value;
    else Element.prototype.setAttribute.call(element, name, value);
  };
  return element;
}
