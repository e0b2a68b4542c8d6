import assert from 'node:assert';
import type { Api } from '@roost/cli/client/api';
import { RoostError } from '@roost/shared/errors';

/** One record that is written, deleted and written again. No value stands for a record that does not exist. */
interface Subject {
  readonly name: string;
  /** Gives the index that the server acknowledged. */
  put(api: Api, value: string): Promise<number>;
  remove(api: Api): Promise<unknown>;
  read(api: Api): Promise<string>;
  known?: string;
  /** A write that got no answer may or may not be there. */
  unanswered?: { readonly value: string | undefined };
}

interface Writer {
  readonly subjects: readonly Subject[];
  readonly bytes: number;
}

const subjectsPerWriter = 10;
/** Fills the journal quickly, so that it is compacted often. */
const bulkBytes = 60_000;

/** Several writers' records, and what a server has promised about each. */
export class Ledger {
  acknowledged = 0;
  checked = 0;
  readonly #writers: readonly Writer[];
  readonly #probe = variable('probe');
  #highestIndex = 0;
  #serial = 0;

  constructor() {
    const writer = (make: (name: string) => Subject, prefix: string, bytes = 0): Writer => ({
      subjects: Array.from({ length: subjectsPerWriter }, (_, at) => make(`${prefix}-${at}`)),
      bytes,
    });
    this.#writers = [writer(job, 'job'), writer(variable, 'small'), writer(variable, 'big', bulkBytes)];
  }

  /** Writes until the server has been killed. Any failure before that is thrown. */
  async write(api: Api, random: () => number, isKilled: () => boolean, onAnswer: () => void): Promise<void> {
    const writing = this.#writers.map(async ({ subjects, bytes }) => {
      while (!isKilled()) {
        const subject = subjects[Math.floor(random() * subjects.length)];
        assert(subject);
        const isDelete = subject.known !== undefined && random() < 0.2;
        try {
          await this.#change(api, subject, isDelete ? undefined : `${++this.#serial}:`.padEnd(bytes, 'x'));
        } catch (error) {
          if (!isKilled()) throw error;
        }
        onAnswer();
      }
    });
    await Promise.all(writing);
  }

  /** Throws unless every record is as it was last acknowledged, and the next change gets a higher index than any. */
  async check(api: Api): Promise<void> {
    for (const subject of [...this.#writers.flatMap(({ subjects }) => subjects), this.#probe]) {
      const found = await subject.read(api).catch((error) => {
        if (!(error instanceof RoostError && error.code === 'not-found')) throw error;
      });
      const value = found ?? undefined;
      const isRight = value === subject.known || (subject.unanswered && value === subject.unanswered.value);
      assert(isRight, `${subject.name} was acknowledged as ${show(subject.known)}, and is ${show(value)}`);
      subject.known = value;
      subject.unanswered = undefined;
      this.checked += 1;
    }
    const before = this.#highestIndex;
    await this.#change(api, this.#probe, `${++this.#serial}:`);
    assert(this.#highestIndex > before, `the index went back from ${before}`);
  }

  async #change(api: Api, subject: Subject, value: string | undefined): Promise<void> {
    subject.unanswered = { value };
    if (value === undefined) await subject.remove(api);
    else {
      const index = await subject.put(api, value);
      this.#highestIndex = Math.max(this.#highestIndex, index);
    }
    subject.known = value;
    subject.unanswered = undefined;
    this.acknowledged += 1;
  }
}

function variable(name: string): Subject {
  const route = `/var/${name}`;
  return {
    name,
    put: async (api, value) =>
      (await api.put<{ ModifyIndex: number }>(route, { Path: name, Items: { value } })).ModifyIndex,
    remove: (api) => api.delete(route),
    read: async (api) => (await api.get<{ Items: { value: string } }>(route)).Items.value,
  };
}

function job(name: string): Subject {
  const TaskGroups = [{ Name: 'main', Tasks: [{ Name: 'serve', Driver: 'docker', Config: { image: 'web:1' } }] }];
  return {
    name,
    put: async (api, value) =>
      (await api.put<{ JobModifyIndex: number }>('/jobs', { Job: { ID: name, Meta: { value }, TaskGroups } }))
        .JobModifyIndex,
    remove: (api) => api.delete(`/job/${name}?purge=true`),
    read: async (api) => (await api.get<{ Meta: { value: string } }>(`/job/${name}`)).Meta.value,
  };
}

function show(value: string | undefined): string {
  return value === undefined ? 'absent' : `write ${Number.parseInt(value, 10)} of ${value.length} bytes`;
}
