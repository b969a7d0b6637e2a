// The most that a visitor may have to download, in bytes after gzip.

export const LOBBY = 150_000;
/** The target is 1.2 MB. With predicted physics in their module, drones and fruit miss it. */
export const GAME = 1_400_000;
