// Sizes the boards to fill the play area.

const GAP = 12;
/** The room that a station takes beside its board: the frame, and the header above. */
const FRAME = 8;
export const LARGE_HEADER = 52;
export const SMALL_HEADER = 28;
/** An opponent's board is at most this share of the player's in width, and has at least this share of the area's. */
const MAX_SMALL = 0.55;
const MIN_SMALL = 0.2;

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Layout {
  /** The widths of the player's board and of each other one. */
  readonly large: number;
  readonly small: number;
  /** How many of the others stand side by side. */
  readonly columns: number;
}

/** The grid in which `count` boards come out widest. `aspect` is a board's width over its height. */
function bestGrid({ width, height }: Size, count: number, aspect: number, header: number) {
  let best = { width: 0, columns: 1 };
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const across = (width - GAP * (columns - 1)) / columns - FRAME;
    const down = (height - GAP * (rows - 1)) / rows - FRAME - header;
    const fits = Math.floor(Math.min(across, down * aspect));
    if (fits > best.width) best = { width: fits, columns };
  }
  return best;
}

export function layOut(area: Size, aspect: number, others: number, hasOwn: boolean): Layout {
  if (!hasOwn) {
    const { width, columns } = bestGrid(area, others, aspect, SMALL_HEADER);
    return { large: 0, small: width, columns };
  }
  const reserved = others > 0 ? MIN_SMALL * area.width + GAP : 0;
  const large = bestGrid({ width: area.width - reserved, height: area.height }, 1, aspect, LARGE_HEADER).width;
  const beside = { width: area.width - large - FRAME - GAP, height: large / aspect + FRAME + LARGE_HEADER };
  const { width, columns } = bestGrid(beside, others, aspect, SMALL_HEADER);
  return { large, small: Math.min(width, Math.floor(MAX_SMALL * large)), columns };
}
