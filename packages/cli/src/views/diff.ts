import type { DiffType, FieldDiff, JobDiff, ObjectDiff, TaskDiff } from '@roost/shared/wire/job-diff';
import { type Line, type Piece, piecesOf, styled } from '../terminal/output.ts';

/** A job's diff, marked as Nomad marks it. A task or group that is wholly new or gone is only named unless `isVerbose`. */
export function describeDiff(diff: JobDiff, isVerbose = false): Line[] {
  const contentOf = (part: Omit<ObjectDiff, 'Name'>): Line[] => {
    if (isVerbose) return describeContent(part);
    if (part.Type !== 'Edited') return [];
    return describeContent({ ...part, Fields: part.Fields.filter((field) => field.Type !== 'None') });
  };
  const describeTask = (task: TaskDiff): Line[] => [
    [markers[task.Type], styled('bold', `Task: ${JSON.stringify(task.Name)}`), annotate(task.Annotations)],
    ...indent(contentOf(task)),
  ];
  const groups = diff.TaskGroups.flatMap((group) => [
    [markers[group.Type], styled('bold', `Task Group: ${JSON.stringify(group.Name)}`)],
    ...indent([...contentOf(group), ...group.Tasks.flatMap(describeTask)]),
  ]);
  return [[markers[diff.Type], styled('bold', `Job: ${JSON.stringify(diff.ID)}`)], ...contentOf(diff), ...groups];
}

const markers: Readonly<Record<DiffType, Piece>> = {
  None: '',
  Added: styled('green', '+ '),
  Deleted: styled('red', '- '),
  Edited: styled('yellow', '+/- '),
};

function describeContent({ Fields, Objects }: Pick<ObjectDiff, 'Fields' | 'Objects'>): Line[] {
  const objects = Objects.flatMap((object) => [
    [markers[object.Type], `${object.Name} {`],
    ...indent(describeContent(object)),
    '}',
  ]);
  return [...Fields.map(describeField), ...objects];
}

function describeField({ Type, Name, Old, New, Annotations }: FieldDiff): Line {
  const values = Type === 'Edited' ? [Old, New] : [Type === 'Deleted' ? Old : New];
  return [
    markers[Type],
    `${Name}: ${values.map((value) => JSON.stringify(value)).join(' => ')}`,
    annotate(Annotations),
  ];
}

function annotate(annotations: readonly string[] | undefined): Piece {
  return annotations?.length ? styled('yellow', ` (${annotations.join(', ')})`) : '';
}

function indent(lines: readonly Line[]): Line[] {
  return lines.map((line) => ['  ', ...piecesOf(line)]);
}
