import path from 'node:path';
import { messageOf, type Notice, type Place, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Range, Source } from '../hcl/place.ts';
import { decodeFile, sourceOf } from '../hcl/source.ts';
import { Findings, type ProblemCode, placeIn } from '../kubernetes/findings.ts';
import { quote } from '../quote.ts';
import { limits } from './limits.ts';
import type { ComposeRequest } from './request.ts';
import type { Value } from './value.ts';

/** What every step of reading one project shares: its files, what there is to say, and how large it has grown. */
export class Reading {
  readonly request: ComposeRequest;
  readonly findings: Findings;
  /** The YAML files, in the order in which they were read. */
  readonly documents: Source[] = [];
  /** What the variables with a secret's name were filled in with. */
  readonly secrets = new Set<string>();
  /** By path, since many services may extend one file. */
  readonly parsedFiles = new Map<string, Value[]>();
  /** Of all the YAML files together. */
  readonly tally = { tokens: 0 };
  readonly #fileNames: string[] = [];
  readonly #envSources = new Set<Source>();
  readonly #said = new Set<string>();
  #size = 0;

  constructor(request: ComposeRequest) {
    this.request = request;
    this.findings = new Findings(this.#fileNames);
  }

  /** No line of an env file is ever quoted. */
  open(file: string, text: string, kind: 'yaml' | 'env'): Source {
    checkSize(file, Buffer.byteLength(text), undefined);
    const source = sourceOf(text.replaceAll(/\r\n?/g, '\n'), file);
    this.#fileNames.push(file);
    if (kind === 'env') this.#envSources.add(source);
    else this.documents.push(source);
    return source;
  }

  /** Absent when there is no such file. */
  load(file: string, kind: 'yaml' | 'env', at?: Range): Source | undefined {
    const bytes = this.bytesOf(file, at);
    return bytes && this.open(this.shown(file), decodeFile(bytes, this.shown(file)), kind);
  }

  bytesOf(file: string, at?: Range): Uint8Array | undefined {
    const place = at && this.placeOf(at);
    try {
      const entry = this.request.disk.stat(file);
      if (!entry) return undefined;
      if (file === '/dev/null') return new Uint8Array();
      if (entry.kind !== 'file')
        throw new RoostError('invalid', `${quote(this.shown(file))} is not a file.`, { place });
      checkSize(this.shown(file), entry.sizeBytes, place);
      return this.request.disk.read(file);
    } catch (cause) {
      if (cause instanceof RoostError) throw cause;
      const message = `Cannot read ${quote(this.shown(file))}: ${systemCodeOf(cause) ?? messageOf(cause)}.`;
      throw new RoostError('invalid', message, { place, cause, hint: 'Check its permissions.' });
    }
  }

  /** A path as the user would type it. */
  shown(file: string): string {
    const relative = path.relative(this.request.cwd, file);
    return relative.startsWith('..') ? file : relative || '.';
  }

  placeOf(at: Range): Place {
    return placeIn({ source: at.source, mayHoldSecrets: this.#envSources.has(at.source) }, at);
  }

  problem(at: Range, message: string, hint?: string, code: ProblemCode = 'invalid'): undefined {
    if (this.isFirst(`${at.source.file} ${at.start} ${message}`)) {
      this.findings.addProblem(code, this.#noticeAt(at, message, hint));
    }
  }

  notice(at: Range, message: string, hint?: string): undefined {
    if (this.isFirst(message)) this.findings.addNotice(this.#noticeAt(at, message, hint));
  }

  missingFile(at: Range, what: string, file: string, hint: string): undefined {
    const message = `${what} ${quote(this.shown(file))} does not exist.`;
    return this.request.toleratesMissingFiles ? this.notice(at, message, hint) : this.problem(at, message, hint);
  }

  /** For what leaves no way to read on. */
  refusal(at: Range, message: string, hint?: string, code: ProblemCode = 'invalid'): RoostError {
    return new RoostError(code, message, { place: this.placeOf(at), hint });
  }

  isFirst(topic: string): boolean {
    return this.#said.size < this.#said.add(topic).size;
  }

  /** Counts one more value. */
  grow(at: Range, characters = 0): void {
    this.#size += 16 + characters;
    if (this.#size <= limits.expandedSize) return;
    const message = `With its aliases, extends and variables filled in, the project passes the limit of ${limits.expandedSize} characters.`;
    throw this.refusal(at, message, 'Look for values that repeat each other.', 'too-large');
  }

  #noticeAt(at: Range, message: string, hint: string | undefined): Notice {
    return { message, place: this.placeOf(at), ...(hint && { hint }) };
  }
}

function checkSize(file: string, sizeBytes: number, place: Place | undefined): void {
  if (sizeBytes <= limits.fileBytes) return;
  throw new RoostError('too-large', `${quote(file)} is larger than the limit of ${limits.fileBytes / 2 ** 20} MiB.`, {
    place,
    hint: 'Keep large content in an image or a volume.',
  });
}
