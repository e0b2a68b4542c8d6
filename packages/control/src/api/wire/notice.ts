import type { Notice } from '@roost/shared/errors';
import type { WireNotice } from '@roost/shared/wire/error';

export function wireNotice({ message, place, hint }: Notice): WireNotice {
  return { Message: place ? `${place.file}:${place.line}:${place.column}: ${message}` : message, Hint: hint ?? '' };
}

export function noticeText(notice: Notice): string {
  const { Message, Hint } = wireNotice(notice);
  return Hint ? `${Message} ${Hint}` : Message;
}

export function wireWarnings(notices: readonly Notice[]): string {
  return notices.map(noticeText).join('\n');
}
