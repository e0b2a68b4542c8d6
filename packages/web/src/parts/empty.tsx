import type { ComponentChildren, JSX } from 'preact';

/** Stands where there is nothing yet, and says what to do next. */
export function Empty({ children }: { readonly children: ComponentChildren }): JSX.Element {
  return <div class="empty">{children}</div>;
}
