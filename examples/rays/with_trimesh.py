"""trimesh's own ray test, which it uses where Embree is not installed."""

import trimesh
from trimesh.ray.ray_triangle import RayMeshIntersector

Point = list[float]


def hits(triangles: list[list[Point]], origin: Point, direction: Point) -> bool:
    corners = [corner for triangle in triangles for corner in triangle]
    faces = [[3 * at, 3 * at + 1, 3 * at + 2] for at in range(len(triangles))]
    mesh = trimesh.Trimesh(corners, faces, process=False)
    return bool(RayMeshIntersector(mesh).intersects_any([origin], [direction])[0])
