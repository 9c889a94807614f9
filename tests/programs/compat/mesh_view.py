"""A pyqtgraph GLViewWidget with a mesh. Prints how often it painted."""

import pyqtgraph
from pyqtgraph import opengl


class View(opengl.GLViewWidget):
    paints = 0

    def paintGL(self):
        super().paintGL()
        self.paints += 1


application = pyqtgraph.mkQApp()
view = View()
view.addItem(opengl.GLMeshItem(meshdata=opengl.MeshData.sphere(rows=8, cols=8), shader="shaded"))
view.show()
while view.paints < 20:
    view.orbit(3, 0)
    application.processEvents()
print(view.paints)
