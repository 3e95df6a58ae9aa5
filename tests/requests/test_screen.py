"""Requests in the Runtime pane at 80x24."""
from tests.support.screen import ScreenTest
from tests.support.service import busy_service


class RequestsList(ScreenTest):
    def open(self):
        trace = busy_service().request("/health", 5, 6, (7,), thread=4)
        screen = self.explore(self.write("shop.nettrace", trace.stop()))
        screen.press("8").wait_for("[Requests]", "GET /orders/{id}", "GET /health")
        return screen

    def test_a_route_opens_into_requests_and_a_request_into_its_time(self):
        screen = self.open()
        screen.press("Enter").wait_for("GET /orders/17", "still open when the recording ended")
        self.assertRegex(screen.copied("Y"), r"^clrlens requests \S+ --route 'GET /orders/\{id\}'$")
        screen.press("Down", "Enter").wait_for("unhandled exception", "db:80/stock/4 in Work.Order")

    def test_keys_lead_to_the_histogram_the_pool_and_other_activities(self):
        screen = self.open()
        screen.press("a", "a").wait_for("100 ms to 200 ms")
        screen.press("p").wait_for("App.Work.Block", "Task.Wait")
        screen.press("i").wait_for("db:80/stock/4")
        screen.press("i").wait_for("Shop/Checkout")
        screen.press("i").wait_for("GET /health")
