import pino from 'pino';

export type Logger = Pick<pino.Logger, 'debug' | 'info' | 'warn' | 'error'>;
export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof logLevels)[number];

/** One JSON object a line, so that users' text cannot forge an entry. */
export function createLogger(name: string, level: LogLevel, output: pino.DestinationStream = process.stderr): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ name, level, base: {}, timestamp: pino.stdTimeFunctions.isoTime, formatters }, output);
}
