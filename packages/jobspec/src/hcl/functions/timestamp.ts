export interface Timestamp {
  /** Its UTC fields show the time on the wall in the timestamp's own zone, in whole seconds. */
  readonly wall: Date;
  readonly nanoseconds: number;
  /** `Z`, or an offset such as `+02:00`. */
  readonly zone: string;
}

/** Reads RFC 3339. */
export function parseTimestamp(text: string): Timestamp | undefined {
  const match = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/.exec(text);
  if (!match) return undefined;
  const [, time = '', fraction = '0', zone = 'Z'] = match;
  const wall = new Date(`${time}Z`);
  // Date takes 30 February for a day in March.
  if (Number.isNaN(wall.getTime()) || !wall.toISOString().startsWith(time)) return undefined;
  return {
    wall,
    nanoseconds: Math.round(Number(fraction.slice(0, 10)) * 1e9),
    zone: zone.endsWith('00:00') ? 'Z' : zone,
  };
}

export function formatTimestamp({ wall, zone }: Timestamp): string {
  return wall.toISOString().replace(/\.\d+Z$/, zone);
}
