import type { BriefFailure } from '../../outcomes/index.ts';

const CUT = '...';
const MACHINE_FOLDERS =
  /(?<![\w./])(?:[A-Z]:|\/(?:home|Users|root|tmp|var|private|opt|usr|srv|mnt|nix|builds?|builddir|work|workspaces?|github|__w|app|src|code)\b)(?:[\\/]+[^\\/'"]{1,255}){0,64}?[\\/]+(?=[^\\/\s'"]*(?:['"\s]|$))/g;

/** The same exception with the same message. Only where the log has no message does its line stand in. */
export function isLoggedFailure(logged: BriefFailure | undefined, seen: BriefFailure | undefined): boolean {
  if (!logged?.type || logged.type !== seen?.type) return false;
  if (logged.message) return isLoggedMessage(logged.message, seen.message);
  const [there, here] = [logged, seen].map(({ place }) => place?.split(/[\\/]/).at(-1));
  return !there || there === here;
}

/** By the first line, since pytest explains more of an assertion in CI. Either may be cut short, or hide a secret. */
export function isLoggedMessage(logged: string, seen: string): boolean {
  const [there, here] = [plain(logged), plain(seen)];
  if (there === here || withSortedSets(there) === withSortedSets(here)) return true;
  return fits(there, here) || fits(here, there);
}

/** Without a machine's folders, addresses and measured times. Dates and hours stay, since a zone shows in nothing else. */
function plain(message: string): string {
  return (message.trim().split('\n', 1)[0] ?? '')
    .replace(MACHINE_FOLDERS, '/')
    .replace(/0x[\da-f]{6,}|\btmp\w{8}\b/gi, '~')
    .replace(/(?<![\d.])\d+\.\d{5,}(?:e-\d+)?(?= [<>]=? )|(?<= [<>]=? )\d+\.\d{5,}(?:e-\d+)?/g, '~')
    .replace(
      /(\d\d:\d\d):\d\d\.\d{6}|(datetime\((?:\d+, ){4}\d+), \d+, \d+/g,
      (_, time, call) => `${(time ?? call).replace(/\d+$/, '~')}`,
    )
    .replaceAll('***', CUT)
    .replace(/\s+/g, ' ');
}

function withSortedSets(message: string): string {
  return message.replace(/(?<=\{)[^{}]*(?=\})/g, (items) => items.split(', ').sort().join(', '));
}

/** Whether the pieces between the cuts of one message stand in the other, in order. */
function fits(cut: string, whole: string): boolean {
  const [head = '', ...pieces] = cut.split(CUT);
  const tail = pieces.pop();
  if (tail === undefined || !(head + tail).trim() || !whole.startsWith(head)) return false;
  let from = head.length;
  for (const piece of pieces) {
    const at = whole.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return whole.slice(from).endsWith(tail);
}
