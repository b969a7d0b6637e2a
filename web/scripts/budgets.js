// The most that a visitor may have to download, in bytes after gzip.

export const LOBBY = 150_000;
export const GAME = 1_200_000;
/** It brings the 3D physics and three.js. */
export const CUBES = 1_800_000;
