import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { Compartment, type Extension, type Text } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { hcl } from 'codemirror-lang-hcl';
import { formatOf } from './format.ts';
import type { Problem } from './problems.ts';

/** Tab is left to the browser, so that it always moves on. */
export class CodeEditor {
  readonly #view: EditorView;
  readonly #language = new Compartment();
  /** As it was given or last reported. The document itself has only LF, which would make CRLF look like an edit. */
  #text: string;
  #isSetting = false;

  constructor(host: HTMLElement, text: string, onChange: (text: string) => void) {
    this.#text = text;
    const extensions = [
      lineNumbers(),
      lintGutter(),
      history(),
      bracketMatching(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      this.#language.of(languageOf(text)),
      syntaxHighlighting(colours),
      theme,
      typingOverSelection,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'Job source', tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        const now = state.doc.toString();
        const language = languageOf(now);
        if (language !== this.#language.get(state)) {
          this.#view.dispatch({ effects: this.#language.reconfigure(language) });
        }
        if (this.#isSetting) return;
        this.#text = now;
        onChange(now);
      }),
    ];
    this.#view = new EditorView({ doc: text, parent: host, extensions });
  }

  /** This can be undone like any edit. */
  setText(text: string): void {
    if (text === this.#text) return;
    this.#text = text;
    this.#isSetting = true;
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
    this.#isSetting = false;
  }

  mark(problems: readonly Problem[]): void {
    const { state } = this.#view;
    const diagnostics = problems.flatMap(({ place, severity, text }): Diagnostic[] => {
      if (place?.part !== 'source') return [];
      const from = offsetOf(state.doc, place);
      const word = /^(?:"[^"]*"|[\w.-]+|.)/u.exec(state.sliceDoc(from, state.doc.lineAt(from).to))?.[0] ?? '';
      return [{ from, to: from + word.length, severity, message: text }];
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  goTo(place: Spot): void {
    this.#view.dispatch({ selection: { anchor: offsetOf(this.#view.state.doc, place) }, scrollIntoView: true });
    this.#view.focus();
  }

  close(): void {
    this.#view.destroy();
  }
}

interface Spot {
  readonly line: number;
  readonly column: number;
}

function offsetOf(doc: Text, { line, column }: Spot): number {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return Math.min(from + Math.max(column - 1, 0), to);
}

/** Left to itself, Chrome carries the replaced text's colour over in a style attribute, which the policy forbids. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput(event, view): boolean {
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (event.inputType !== 'insertText' || event.data === null || !range || range.collapsed) return false;
    // The editor hears of a selection a moment after the browser has made it.
    if (view.state.selection.main.empty) {
      const anchor = view.posAtDOM(range.startContainer, range.startOffset);
      view.dispatch({ selection: { anchor, head: view.posAtDOM(range.endContainer, range.endOffset) } });
    }
    view.dispatch(view.state.replaceSelection(event.data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

const languages = { hcl: hcl(), yaml: yaml() };

/** JSON is YAML too. */
function languageOf(text: string): Extension {
  return formatOf(text) === 'hcl2' ? languages.hcl : languages.yaml;
}

const colours = HighlightStyle.define([
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
  { tag: [tags.keyword, tags.typeName], color: 'var(--series-2)' },
  { tag: [tags.propertyName, tags.attributeName, tags.definition(tags.variableName)], color: 'var(--accent)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
]);

const theme = EditorView.theme({
  '&': { maxHeight: '60vh' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { overflow: 'auto', fontFamily: 'var(--mono)', lineHeight: '1.5' },
  '.cm-content, .cm-gutter': { minHeight: '16rem' },
  '.cm-content': { caretColor: 'currentColor !important' },
  '.cm-gutters': { background: 'transparent', color: 'var(--muted)', border: 'none' },
  '.cm-tooltip': { background: 'var(--sunken)', maxWidth: '36rem' },
});
