package benchmarks;

import java.util.List;

/** Short-lived small objects and two kinds of receiver: traces rays among spheres above a floor. */
public class RayTracer {
    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }
        Vector minus(Vector other) { return plus(other.times(-1)); }
        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }
        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }
        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Ray(Vector origin, Vector direction) {}

    interface Shape {
        /** How far along the ray it is; not above zero if it is missed. */
        double distance(Ray ray);

        Vector normal(Vector point);
    }

    record Sphere(Vector centre, double radius) implements Shape {
        @Override public double distance(Ray ray) {
            Vector offset = centre.minus(ray.origin());
            double along = offset.dot(ray.direction());
            double inside = radius * radius - offset.dot(offset) + along * along;
            return inside < 0 ? -1 : along - Math.sqrt(inside);
        }

        @Override public Vector normal(Vector point) { return point.minus(centre).unit(); }
    }

    record Floor(double height) implements Shape {
        @Override public double distance(Ray ray) { return (height - ray.origin().y()) / ray.direction().y(); }
        @Override public Vector normal(Vector point) { return new Vector(0, 1, 0); }
    }

    static final Vector LIGHT = new Vector(1, 3, -2).unit();

    static double brightness(List<Shape> scene, Ray ray, int bounces) {
        Shape nearest = null;
        double least = 1e6;
        for (Shape shape : scene) {
            double distance = shape.distance(ray);
            if (distance > 1e-6 && distance < least) {
                least = distance;
                nearest = shape;
            }
        }
        if (nearest == null) return 0.2;
        Vector point = ray.origin().plus(ray.direction().times(least));
        Vector normal = nearest.normal(point);
        double direct = Math.max(0, normal.dot(LIGHT));
        if (bounces == 0) return direct;
        Vector reflected = ray.direction().minus(normal.times(2 * normal.dot(ray.direction())));
        return 0.6 * direct + 0.4 * brightness(scene, new Ray(point, reflected), bounces - 1);
    }

    static long round() {
        List<Shape> scene = List.of(new Floor(-1), new Sphere(new Vector(0, 0, 4), 1),
                new Sphere(new Vector(2, 0.5, 5), 1.2), new Sphere(new Vector(-1.5, -0.5, 3), 0.5),
                new Sphere(new Vector(-2, 2, 7), 2));
        int size = 256;
        long sum = 0;
        for (int row = 0; row < size; row++) {
            for (int column = 0; column < size; column++) {
                Vector direction = new Vector((double) column / size - 0.5, 0.5 - (double) row / size, 0.7).unit();
                sum += (int) (255 * brightness(scene, new Ray(new Vector(0, 0, 0), direction), 4));
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Rounds.run(args, 7014842L, RayTracer::round);
    }
}
