// For `node --import`: the process believes that it starts at DATE_AT_START. Each SIGUSR2 sets it to DATE_WHEN_SET, or
// to the real date.
const RealDate = Date;
const offsetTo = (date) => (date ? RealDate.parse(date) - RealDate.now() : 0);
let offsetMs = offsetTo(process.env.DATE_AT_START);
const now = () => RealDate.now() + offsetMs;
process.on('SIGUSR2', () => {
  offsetMs = offsetTo(process.env.DATE_WHEN_SET);
  process.stderr.write('The date is set\n');
});
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [now()])),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
