/** The difference between two versions of a job, as Nomad's plan and history endpoints give it. */
export interface JobDiff {
  readonly Type: DiffType;
  readonly ID: string;
  readonly Fields: readonly FieldDiff[];
  readonly Objects: readonly ObjectDiff[];
  readonly TaskGroups: readonly GroupDiff[];
}

export type DiffType = 'None' | 'Added' | 'Deleted' | 'Edited';

export interface FieldDiff {
  readonly Type: DiffType;
  readonly Name: string;
  readonly Old: string;
  readonly New: string;
  readonly Annotations?: readonly string[];
}

export interface ObjectDiff {
  readonly Type: DiffType;
  readonly Name: string;
  readonly Fields: readonly FieldDiff[];
  readonly Objects: readonly ObjectDiff[];
}

export interface GroupDiff extends ObjectDiff {
  readonly Tasks: readonly TaskDiff[];
  /** How many allocations a plan would create, replace and so on. */
  readonly Updates?: Readonly<Record<string, number>>;
}

export interface TaskDiff extends ObjectDiff {
  /** What a plan would do to the task, such as "forces create/destroy update". */
  readonly Annotations?: readonly string[];
}
