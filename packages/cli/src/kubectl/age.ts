/** As kubectl writes it, coarser as it grows: 72s, 3m20s, 92m, 5h10m, 3d4h, 40d. */
export function formatAge(sinceNs: number, nowMs: number): string {
  if (sinceNs === 0) return '<unknown>';
  const seconds = Math.max(0, Math.floor((nowMs - sinceNs / 1e6) / 1000));
  const [minutes, hours, days] = [Math.floor(seconds / 60), Math.floor(seconds / 3600), Math.floor(seconds / 86_400)];
  const rest = (amount: number, unit: string): string => (amount > 0 ? `${amount}${unit}` : '');
  if (seconds < 120) return `${seconds}s`;
  if (minutes < 180) return `${minutes}m${minutes < 10 ? rest(seconds % 60, 's') : ''}`;
  if (hours < 48) return `${hours}h${hours < 8 ? rest(minutes % 60, 'm') : ''}`;
  return `${days}d${days < 8 ? rest(hours % 24, 'h') : ''}`;
}
