import type { DiffType, FieldDiff, JobDiff, ObjectDiff } from '@roost/shared/wire/job-diff';
import type { VNode } from 'preact';
import { fieldValue } from './field-value.ts';
import './diff.css';

/** What differs between two versions of a job. A sign opens each line, so that colour is not needed. */
export function Diff({ diff }: { readonly diff: JobDiff }): VNode {
  const groups = diff.TaskGroups.map((group) => {
    const tasks = group.Tasks.map((task) => ({ ...task, Name: `task "${task.Name}"${notesOf(task)}` }));
    return { ...group, Name: `group "${group.Name}"`, Objects: [...group.Objects, ...tasks] };
  });
  const lines = linesOf({ ...diff, Name: `job "${diff.ID}"`, Objects: [...diff.Objects, ...groups] }, 0);
  if (lines.length === 0) return <p>Nothing in the job differs.</p>;
  return (
    <div class="job-diff">
      {lines.map(({ type, depth, text }, at) => (
        <div key={at} class={`job-diff-${type.toLowerCase()}`}>
          <span>{`${signs[type]} ${'  '.repeat(depth)}`}</span>
          <span>{text}</span>
        </div>
      ))}
    </div>
  );
}

interface Line {
  readonly type: DiffType;
  readonly depth: number;
  readonly text: string;
}

const signs = { None: ' ', Added: '+', Deleted: '-', Edited: '~' } as const;

function linesOf({ Type, Name, Fields, Objects }: ObjectDiff, depth: number): Line[] {
  if (Type === 'None') return [];
  return [
    { type: Type === 'Edited' ? 'None' : Type, depth, text: Name },
    ...Fields.filter((field) => field.Type !== 'None').map((field) => fieldLine(field, depth + 1)),
    ...Objects.flatMap((inner) => linesOf(inner, depth + 1)),
  ];
}

function fieldLine(field: FieldDiff, depth: number): Line {
  const values = [...(field.Type === 'Added' ? [] : [field.Old]), ...(field.Type === 'Deleted' ? [] : [field.New])];
  const text = `${field.Name}: ${values.map((value) => fieldValue(field.Name, value)).join(' → ')}${notesOf(field)}`;
  return { type: field.Type, depth, text };
}

function notesOf({ Annotations }: Pick<FieldDiff, 'Annotations'>): string {
  return Annotations?.length ? ` (${Annotations.join(', ')})` : '';
}
