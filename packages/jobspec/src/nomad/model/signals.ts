import { didYouMean } from '@roost/shared/suggest';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';

/** Linux's, whatever system reads the file. */
const signalNames = `ABRT ALRM BUS CHLD CONT FPE HUP ILL INT IO IOT KILL PIPE PROF PWR QUIT SEGV STOP SYS TERM TRAP TSTP
  TTIN TTOU URG USR1 USR2 VTALRM WINCH XCPU XFSZ`;

export function readSignal(block: Block, key: string): string | undefined {
  const signal = block.text(key)?.toUpperCase();
  if (signal === undefined) return undefined;
  const signals = signalNames.split(/\s+/).map((name) => `SIG${name}`);
  if (signals.includes(signal)) return signal;
  const hint =
    didYouMean(signal.startsWith('SIG') ? signal : `SIG${signal}`, signals) ?? 'Use a name such as "SIGTERM".';
  return block.invalid(key, `${quote(signal)} is not a signal.`, hint);
}
