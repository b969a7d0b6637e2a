// Tickwire's browser client.

export type * from "./api.js";
export { connect } from "./connect.js";
export { TickwireError } from "./error.js";
export { openReplay } from "./replay.js";
