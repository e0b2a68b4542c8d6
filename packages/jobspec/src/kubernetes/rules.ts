import type { Json } from '@roost/shared/data';

/** What becomes of a field that Kubernetes has and no reader acts on. At its default it asks for nothing. */
export type Rule =
  | { readonly kind: 'bookkeeping' }
  | { readonly kind: 'skipped'; readonly byDefault?: Json }
  | { readonly kind: 'harmless'; readonly why: string; readonly byDefault?: Json }
  | { readonly kind: 'refused'; readonly what: string; readonly instead: string; readonly byDefault?: Json };
export type Rules = Readonly<Record<string, Rule>>;

/** Written by a Kubernetes server for itself, and left in by `kubectl get -o yaml`. */
export function bookkeeping(...keys: string[]): Rules {
  return Object.fromEntries(keys.map((key) => [key, { kind: 'bookkeeping' }]));
}

/** It is for a part of Kubernetes that Roost has no counterpart of. */
export function skipped(byDefault?: Json): Rule {
  return { kind: 'skipped', byDefault };
}

/** The same thing runs without it. */
export function harmless(why: string, byDefault?: Json): Rule {
  return { kind: 'harmless', why, byDefault };
}

/** Without it, something different or less safe would run. */
export function refused(what: string, instead = 'Remove it if the app can do without.', byDefault?: Json): Rule {
  return { kind: 'refused', what, instead, byDefault };
}
