import static org.lwjgl.opengl.GL11.*;

import java.nio.ByteBuffer;
import org.lwjgl.BufferUtils;
import org.lwjgl.opengl.Display;
import org.lwjgl.opengl.DisplayMode;
import org.lwjgl.opengl.PixelFormat;

/** Draws as Minecraft 1.7 does, from a textured display list, and prints the vendor and two pixels. */
public class Lwjgl2 {
    static int pixel(int x, int y) {
        ByteBuffer rgba = BufferUtils.createByteBuffer(4);
        glReadPixels(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
        return Integer.reverseBytes(rgba.getInt(0)) >>> 8;
    }

    public static void main(String[] arguments) throws Exception {
        Display.setDisplayMode(new DisplayMode(64, 64));
        Display.create(new PixelFormat().withDepthBits(24));

        ByteBuffer cyan = BufferUtils.createByteBuffer(4).putInt(0, 0xffffff00);
        glBindTexture(GL_TEXTURE_2D, glGenTextures());
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, cyan);
        glEnable(GL_TEXTURE_2D);

        int square = glGenLists(1);
        glNewList(square, GL_COMPILE);
        glBegin(GL_QUADS);
        glColor3f(1, 1, 0);
        glVertex2i(0, 0);
        glVertex2i(16, 0);
        glVertex2i(16, 16);
        glVertex2i(0, 16);
        glEnd();
        glEndList();

        glMatrixMode(GL_PROJECTION);
        glOrtho(0, 64, 0, 64, -1, 1);
        glMatrixMode(GL_MODELVIEW);
        glTranslatef(4, 4, 0);
        glClearColor(0, 0, 1, 1);
        for (int frame = 0; frame < 3; frame++) {
            Display.update();
            glClear(GL_COLOR_BUFFER_BIT);
            glCallList(square);
        }
        System.out.printf("%s drew %06x %06x%n", glGetString(GL_VENDOR), pixel(18, 18), pixel(2, 2));
        int error = glGetError();
        Display.destroy();
        System.exit(error);
    }
}
