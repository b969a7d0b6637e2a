// Sounds made of gliding tones and filtered noise.

export interface Note {
  readonly wave: "sine" | "triangle" | "square" | "sawtooth" | "noise";
  /** The pitch, or for noise the filter's cut-off, at the start and at the end. */
  readonly hertz: readonly [number, number];
  readonly seconds: number;
  readonly gain: number;
  readonly delay?: number;
}

/** More notes at once would only clip. */
const MAX_VOICES = 16;
const SILENT = 0.001;

let voices = 0;
let noise: AudioBuffer | undefined;

function voice(audio: AudioContext, wave: Note["wave"]): [AudioScheduledSourceNode, AudioNode, AudioParam] {
  if (wave !== "noise") {
    const oscillator = new OscillatorNode(audio, { type: wave });
    return [oscillator, oscillator, oscillator.frequency];
  }
  if (!noise) {
    noise = new AudioBuffer({ length: audio.sampleRate, sampleRate: audio.sampleRate });
    noise.copyToChannel(
      Float32Array.from({ length: noise.length }, () => 2 * Math.random() - 1),
      0,
    );
  }
  const [source, filter] = [new AudioBufferSourceNode(audio, { buffer: noise }), new BiquadFilterNode(audio)];
  source.connect(filter);
  return [source, filter, filter.frequency];
}

export function play(audio: AudioContext | null, notes: readonly Note[], volume = 1): void {
  if (!audio || volume < 0.05 || voices + notes.length > MAX_VOICES) return;
  for (const { wave, hertz, seconds, gain, delay = 0 } of notes) {
    const start = audio.currentTime + delay;
    const [source, output, pitch] = voice(audio, wave);
    const envelope = new GainNode(audio, { gain: 0 });
    pitch.setValueAtTime(hertz[0], start).exponentialRampToValueAtTime(hertz[1], start + seconds);
    envelope.gain
      .setValueAtTime(0, start)
      .linearRampToValueAtTime(gain * volume, start + 0.005)
      .exponentialRampToValueAtTime(SILENT, start + seconds);
    output.connect(envelope).connect(audio.destination);
    source.onended = () => {
      voices -= 1;
      envelope.disconnect();
    };
    voices += 1;
    source.start(start);
    source.stop(start + seconds);
  }
}
