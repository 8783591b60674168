// Fetches images, and draws them on canvases, which need no address that would outlive the program.

import {element} from './show.js';

// fetchPicture returns a canvas, or a line that says why there is none. Once the program has ended, a
// picture can only be one that its last frame brought, in base64.
export async function fetchPicture(address, brought) {
  try {
    const response = brought ? new Response(Uint8Array.from(atob(brought), byte => byte.charCodeAt(0))) : await fetch(address);
    if (!response.ok) return element('span', 'facts', await response.text());
    const bitmap = await createImageBitmap(await response.blob());
    const canvas = element('canvas', 'picture');
    Object.assign(canvas, {width: bitmap.width, height: bitmap.height, role: 'img', ariaLabel: 'The image'});
    canvas.getContext('bitmaprenderer').transferFromImageBitmap(bitmap);
    return canvas;
  } catch {
    return element('span', 'facts', 'That image is no longer kept.');
  }
}
