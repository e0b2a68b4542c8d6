import { didYouMean } from '../suggest.ts';
import { library } from './functions/library.ts';
import type { Delimiters } from './lexer.ts';
import { parseTemplate } from './parser.ts';
import type { ParsedTemplate } from './syntax.ts';
import { TemplateError } from './template-error.ts';

export interface CompiledTemplate extends ParsedTemplate {
  readonly source: string;
}

/** Throws a `TemplateError` for bad syntax, or for an unknown function in any branch. */
export function compileTemplate(
  source: string,
  delimiters: Delimiters = { left: '{{', right: '}}' },
): CompiledTemplate {
  const parsed = parseTemplate(source, delimiters);
  const unknown = parsed.calls.find(({ name }) => !Object.hasOwn(library, name));
  if (!unknown) return { ...parsed, source };
  const { name, line } = unknown;
  const hint = Object.hasOwn(library, `sprig_${name}`)
    ? `Did you mean "sprig_${name}"?`
    : (didYouMean(name, Object.keys(library)) ??
      'If the text is for another program, set left_delimiter and right_delimiter.');
  throw new TemplateError(line, `there is no function "${name}"`, hint);
}
