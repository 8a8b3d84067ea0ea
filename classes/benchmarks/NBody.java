package benchmarks;

import java.util.Random;

/** Floating point on fields: bodies that attract one another. */
public class NBody {
    static final class Body {
        double x, y, z, vx, vy, vz;
        final double mass;

        Body(Random random) {
            x = random.nextDouble() * 40;
            y = random.nextDouble() * 40;
            z = random.nextDouble() * 40;
            mass = 0.1 + random.nextDouble();
        }

        void attract(Body other, double dt) {
            double dx = x - other.x, dy = y - other.y, dz = z - other.z;
            double squared = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = dt / (squared * Math.sqrt(squared));
            accelerate(dx, dy, dz, -other.mass * pull);
            other.accelerate(dx, dy, dz, mass * pull);
        }

        void accelerate(double dx, double dy, double dz, double factor) {
            vx += dx * factor;
            vy += dy * factor;
            vz += dz * factor;
        }
    }

    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            for (int j = i + 1; j < bodies.length; j++) bodies[i].attract(bodies[j], dt);
        }
        for (Body body : bodies) {
            body.x += body.vx * dt;
            body.y += body.vy * dt;
            body.z += body.vz * dt;
        }
    }

    static long round() {
        Random random = new Random(1);
        Body[] bodies = new Body[8];
        for (int i = 0; i < bodies.length; i++) bodies[i] = new Body(random);
        for (int step = 0; step < 60_000; step++) advance(bodies, 0.01);
        return Double.doubleToLongBits(bodies[0].x + bodies[7].vz);
    }

    public static void main(String[] args) {
        Rounds.run(args, -4588966180300097613L, NBody::round);
    }
}
