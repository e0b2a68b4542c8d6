/**
 * xterm colours its spans with style attributes, which the page's policy forbids, and has no setting for that. Until
 * the returned function is called, they are set through the CSS object model. Those in markup stay blocked.
 */
export function allowSpanStyles(): () => void {
  HTMLSpanElement.prototype.setAttribute = function (name, value): void {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  return () => void Reflect.deleteProperty(HTMLSpanElement.prototype, 'setAttribute');
}
