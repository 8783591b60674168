#!/bin/sh
# Makes the files here with ffmpeg: half a second of 440 Hz, and in a second channel of 1000 Hz.
set -eu
cd "$(dirname "$0")"
save() {
	name=$1 rate=$2 tones=$3
	shift 3
	ffmpeg -v error -y -f lavfi -i "aevalsrc=$tones:s=$rate:d=0.5" -metadata title=Tones "$@" "$name"
}
mono='0.5*sin(2*PI*440*t)'
stereo="$mono|0.5*sin(2*PI*1000*t)"
save stereo-44100.mp3 44100 "$stereo" -b:a 64k -write_id3v1 1
save stereo-24000.mp3 24000 "$stereo" -q:a 7 -id3v2_version 3
save mono-16000.mp3 16000 "$mono" -id3v2_version 0 -write_xing 0
save mono-8000.mp3 8000 "$mono"
save mono-22050.mp3 22050 "$mono"
save stereo-8000.flac 8000 "$stereo" -sample_fmt s32 -metadata_header_padding 0
save mono-12345.flac 12345 "$mono" -sample_fmt s16 -metadata_header_padding 0
save mono-24000.flac 24000 "$mono" -sample_fmt s16 -metadata_header_padding 0
save stereo-48000.ogg 48000 "$stereo" -c:a libvorbis
save mono-11025.ogg 11025 "$mono" -c:a libvorbis
save voice.opus 48000 "$mono" -b:a 8k
save voice.m4a 8000 "$mono" -b:a 8k
