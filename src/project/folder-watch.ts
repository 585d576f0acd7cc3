import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';

/** The tree has nothing from such a folder either, so nothing is missed. */
const GONE_OR_UNREADABLE = ['ENOENT', 'ENOTDIR', 'EACCES'];

/**
 * One watch for each folder, and none for a file, so that an editor that replaces a file on saving is still followed.
 * Node's recursive watch would enter every environment and `node_modules`.
 */
export class FolderWatch {
  /** Why not every folder is watched, such as the system's limit. */
  fault: string | undefined;
  private readonly watchers = new Map<string, FSWatcher>();

  /** `onEvent` gets an absolute path. */
  constructor(private readonly onEvent: (path: string) => void) {}

  /** Watches exactly these. Tells whether any is new, as what happened in it so far has been missed. */
  cover(folders: Set<string>): boolean {
    this.drop((folder) => !folders.has(folder));
    const before = this.watchers.size;
    for (const folder of folders) if (!this.fault && !this.watchers.has(folder)) this.add(folder);
    return this.watchers.size > before;
  }

  close(): void {
    this.drop(() => true);
  }

  private add(folder: string): void {
    try {
      const watcher = watch(folder, { persistent: false }, (type, name) => {
        const path = join(folder, name ?? '');
        // A watch stays with the folder that was moved or removed, not with the next one of that name.
        if (type === 'rename' && this.watchers.has(path)) this.drop((each) => `${each}/`.startsWith(`${path}/`));
        this.onEvent(path);
      });
      watcher.on('error', () => this.drop((each) => each === folder));
      this.watchers.set(folder, watcher);
    } catch (error) {
      const { code = 'an unknown error' } = error as NodeJS.ErrnoException;
      if (GONE_OR_UNREADABLE.includes(code)) return;
      this.fault = code;
      // The user's editor needs watches too.
      this.close();
    }
  }

  private drop(isMeant: (folder: string) => boolean): void {
    for (const [folder, watcher] of this.watchers) {
      if (!isMeant(folder)) continue;
      watcher.close();
      this.watchers.delete(folder);
    }
  }
}
