import { unicodeEscapeOf } from '@roost/shared/go-text';

/** A user's word, short enough for a message and with nothing in it that a terminal would act on. */
export function quote(text: string): string {
  const quoted = JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
  return quoted.replace(/\p{Cc}/gu, unicodeEscapeOf);
}
