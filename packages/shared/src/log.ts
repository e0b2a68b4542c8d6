import pino from 'pino';

export type Logger = Pick<pino.Logger, 'debug' | 'info' | 'warn' | 'error'>;
export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';

/** One JSON object a line, so that users' text cannot forge an entry. */
export function createLogger(name: string, level: LogLevel, output: pino.DestinationStream = process.stderr): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ name, level, base: {}, timestamp: pino.stdTimeFunctions.isoTime, formatters }, output);
}
