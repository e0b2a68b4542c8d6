import { RoostError } from '@roost/shared/errors';
import { yamlDocuments } from '@roost/shared/yaml-documents';
import type { YAMLError } from 'yaml';
import type { Source } from '../hcl/place.ts';
import { type Findings, looksSecret, type Origin, pasteHintFor, placeIn } from './findings.ts';
import { limits } from './limits.ts';
import { isNull, type Tree } from './tree.ts';
import { TreeBuilder } from './tree-builder.ts';

export interface Document {
  readonly origin: Origin;
  readonly root: Tree;
  /** As it was written, without the file's other documents. */
  readonly text: string;
}

/** The documents of a YAML or JSON file, less the empty ones and those whose syntax it has reported. */
export function parseDocuments(source: Source, findings: Findings, tally: { tokens: number }): Document[] {
  const wholeFile = { source, mayHoldSecrets: looksSecret(source.text) };
  const trees = new TreeBuilder(wholeFile);
  // Scalars stay text, since kubectl reads them by neither YAML 1.1 nor 1.2.
  const options = { schema: 'failsafe', resolveKnownTags: false };
  const refuse = (excess: string, hint: string, start: number): RoostError =>
    new RoostError('too-large', `This file ${excess}.`, { place: placeIn(wholeFile, { start, end: start }), hint });
  const documents: Document[] = [];
  for (const { contents, errors } of yamlDocuments(source.text, options, { ...limits, tally, refuse })) {
    try {
      if (errors[0]) throw syntaxError(wholeFile, errors[0]);
      if (!contents) continue;
      const [start, end] = contents.range;
      const text = `${source.text.slice(indentStartOf(source.text, start), end).replace(/\n$/, '')}\n`;
      // A JSON object may share its line with a Secret.
      const origin = source.text[start] === '{' ? wholeFile : { source, mayHoldSecrets: looksSecret(text) };
      const root = trees.buildDocument(contents, origin);
      if (!isNull(root)) documents.push({ origin, root, text: commentAbove(source.text, start) + text });
    } catch (error) {
      if (!(error instanceof RoostError) || error.code === 'too-large') throw error;
      findings.addProblem('invalid', { message: error.message, place: error.place, hint: error.hint });
    }
  }
  return documents;
}

/** The comment between a document's `---` and its first line, unless it may be a Secret that was commented out. */
function commentAbove(text: string, start: number): string {
  const end = indentStartOf(text, start);
  let top = end;
  while (text[top - 1] === '\n') {
    const lineStart = top < 2 ? 0 : text.lastIndexOf('\n', top - 2) + 1;
    if (!/^[ \t]*[#\n]/.test(text.slice(lineStart, top))) break;
    top = lineStart;
  }
  const comment = text.slice(top, end).trimStart();
  return looksSecret(comment) ? '' : comment;
}

function indentStartOf(text: string, start: number): number {
  let at = start;
  while (text[at - 1] === ' ') at--;
  return at;
}

function syntaxError(origin: Origin, { code, message, pos: [start, end] }: YAMLError): RoostError {
  // The parser's own message may quote the text.
  const cause = origin.mayHoldSecrets ? code.toLowerCase().replaceAll('_', ' ') : message.slice(0, 200);
  const hint =
    code === 'TAB_AS_INDENT'
      ? 'Indent with spaces: YAML does not allow tabs there.'
      : (pasteHintFor(origin.source.text.slice(start, end + 80)) ??
        'Check the indentation here and on the line above, and put a value that holds ": " or " #" in quotes.');
  return new RoostError('invalid', `This is not valid YAML: ${cause}.`, {
    place: placeIn(origin, { start, end }),
    hint,
  });
}
