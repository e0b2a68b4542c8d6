import { limits as jobLimits } from '../nomad/model/limits.ts';
import type { Fields } from './fields.ts';

export interface NameForm {
  readonly pattern: RegExp;
  readonly maxLength: number;
  readonly made: string;
}

export const dnsLabel: NameForm = {
  pattern: /^[a-z\d]([a-z\d-]*[a-z\d])?$/,
  maxLength: 63,
  made: 'lower-case letters, digits and "-", with a letter or digit at each end',
};

export const dnsName: NameForm = {
  pattern: /^[a-z\d]([a-z\d.-]*[a-z\d])?$/,
  maxLength: jobLimits.nameLength,
  made: 'lower-case letters, digits, "-" and ".", with a letter or digit at each end',
};

export const portName: NameForm = {
  pattern: /^(?=.*[a-z])[a-z\d]([a-z\d-]*[a-z\d])?$/,
  maxLength: 15,
  made: 'lower-case letters, digits and "-", with at least one letter',
};

export const envName: NameForm = { pattern: /^[ -<>-~]+$/, maxLength: 253, made: 'ASCII characters other than "="' };

export const dataKey: NameForm = { pattern: /^[\w.-]+$/, maxLength: 253, made: 'letters, digits, "-", "_" and "."' };

export const labelValue: NameForm = {
  pattern: /^([a-z\d]([\w.-]*[a-z\d])?)?$/i,
  maxLength: 63,
  made: 'letters, digits, "-", "_" and ".", with a letter or digit at each end',
};

export const labelKey: NameForm = {
  pattern: /^([a-z\d.-]+\/)?[a-z\d]([\w.-]*[a-z\d])?$/i,
  maxLength: 317,
  made: 'letters, digits, "-", "_" and ".", after an optional prefix such as example.com/',
};

export function fits(text: string, form: NameForm): boolean {
  return text.length <= form.maxLength && form.pattern.test(text);
}

export function describeForm({ maxLength, made }: NameForm): string {
  return `at most ${maxLength} characters: ${made}`;
}

export function readOptionalName(fields: Fields, key: string, form: NameForm): string | undefined {
  const name = fields.text(key);
  return name === undefined || fits(name, form) ? name : fields.invalid(key, `must be ${describeForm(form)}.`);
}

export function readName(fields: Fields, key: string, form: NameForm): string {
  return readOptionalName(fields, key, form) ?? fields.missing(key) ?? '';
}

export type Labels = Readonly<Record<string, string>>;

export function readLabels(owner: Fields, key: string): Labels {
  const labels = owner.child(key);
  return mapOf(labels, (name) => {
    if (!fits(name, labelKey)) labels.invalid(name, `needs a name of ${describeForm(labelKey)}.`);
    return readOptionalName(labels, name, labelValue);
  });
}

export function readAnnotations(annotations: Fields): Labels {
  return mapOf(annotations, (name) => annotations.text(name));
}

/** What kubectl and Roost's own commands leave on an object. */
const ownAnnotation =
  /^((kubectl|deployment|pv|volume|volume\.beta)\.kubernetes\.io\/|kubernetes\.io\/change-cause$|roost\/)/;

/** Names the first that nothing acts on, which stands for all of them. */
export function skipAnnotations(annotations: Fields, isUsed: (key: string) => boolean): void {
  const unused = annotations.keys().find((key) => !ownAnnotation.test(key) && !isUsed(key));
  if (unused !== undefined) annotations.skip(unused, 'annotations');
}

/** Sorted, so that the order of a file's keys never makes a new version. */
export function mapOf(map: Fields, read: (key: string) => string | undefined): Record<string, string> {
  const keys = map.keys().sort();
  return Object.fromEntries(keys.map((key) => [key, read(key) ?? '']));
}
